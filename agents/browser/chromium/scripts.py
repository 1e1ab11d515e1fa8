"""The JavaScript that Rote runs in pages. Values reach it as arguments, never as source."""

# Many apps scroll a pane and not the document: that is the one under the middle of the window.
SCROLL = """direction => {
  const scrolls = box => box.scrollHeight > box.clientHeight + 1;
  const root = document.scrollingElement ?? document.documentElement;
  let pane = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
  while (pane && !(scrolls(pane) && /auto|scroll/.test(getComputedStyle(pane).overflowY))) {
    pane = pane.parentElement;
  }
  const box = scrolls(root) || !pane ? root : pane, step = box.clientHeight * 0.85;
  const tops = {up: box.scrollTop - step, down: box.scrollTop + step, top: 0, bottom: box.scrollHeight};
  box.scrollTo({top: tops[direction], behavior: "instant"});
  return scrolls(box) ? 100 * box.scrollTop / (box.scrollHeight - box.clientHeight) : 100;
}"""

ZOOM = """([percent, factor]) => {
  const style = document.documentElement.style;
  style.zoom = Math.min(5, Math.max(0.25, percent ? percent / 100 : (parseFloat(style.zoom) || 1) * factor));
  return style.zoom * 100;
}"""

# The page's main content comes first, so that "the first link" is not the site's logo.
LINKS = """most => {
  const aside = link => Boolean(link.closest("nav, header, footer, aside, [role=navigation]"));
  const label = link => link.innerText.trim() || link.ariaLabel || link.querySelector("img")?.alt || "";
  return [...document.links]
    .filter(link => link.checkVisibility({visibilityProperty: true}) && label(link))
    .sort((a, b) => aside(a) - aside(b))
    .slice(0, most)
    .map(link => [label(link).slice(0, 200), link.href]);
}"""

DECLARED = """() => document.querySelector('link[rel~="agent_skills"][href]')?.href"""

MANIFEST = """async ([address, most]) => {
  const response = await fetch(address, {mode: "same-origin", redirect: "error", cache: "no-cache"});
  if (!response.ok) throw new Error(response.status);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let piece; text.length <= most && !(piece = await reader.read()).done; ) text += piece.value;
  reader.cancel();
  return text;
}"""

SKILL = """([name, values]) => {
  if (typeof window.agentSkills?.[name] !== "function") {
    throw new Error(`agentSkills.${name} is not a function.`);
  }
  return window.agentSkills[name](values);
}"""


def as_text(script: str, most: int) -> str:
    """A function of a handle and an argument, which gives the script's result as text."""
    return f"""async (_, argument) => {{
      const result = await ({script})(argument) ?? "";
      return (typeof result === "string" ? result : JSON.stringify(result)).slice(0, {most});
    }}"""

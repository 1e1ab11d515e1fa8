// Offers a few editor operations to Rote, which decides everything: see agents/code/channel.py.
const crypto = require("crypto");
const fs = require("fs");
const net = require("net");
const path = require("path");
const readline = require("readline");
const vscode = require("vscode");
const { folder } = require("./channel.json"); // Written by `@code install`.

const { commands, debug, window, workspace } = vscode;

// Lines count from 1, as the user sees them.
const place = (uri, range) => ({
  uri: uri.toString(),
  path: workspace.asRelativePath(uri),
  line: range ? range.start.line + 1 : null,
});
const lineRange = (line) => new vscode.Range(line - 1, 0, line - 1, 0);
const flatten = (symbols) => (symbols ?? []).flatMap((symbol) => [symbol, ...flatten(symbol.children)]);
const named = (symbol) => ({
  name: symbol.name,
  ...place(symbol.location.uri, symbol.selectionRange ?? symbol.location.range),
});

// `debug.activeDebugSession` can outlive its session, so keep count of those that are running.
const sessions = new Map();

const operations = {
  state() {
    const editor = window.activeTextEditor;
    const tab = window.tabGroups.activeTabGroup.activeTab;
    return {
      workspace: workspace.name ?? null,
      tab: tab && { name: tab.label, saved: Boolean(tab.input?.uri) && !tab.isDirty },
      file: editor && {
        ...place(editor.document.uri, editor.selection),
        lines: editor.document.lineCount,
        language: editor.document.languageId,
        version: editor.document.version,
      },
      session: sessions.get(debug.activeDebugSession?.id) ?? [...sessions.values()].pop(),
      paused: debug.activeStackItem instanceof vscode.DebugStackFrame,
    };
  },
  async run({ command, args, wait }) {
    if (wait) return void (await commands.executeCommand(command, ...args));
    // A command that asks the user something ends only when they answer.
    if (!(await commands.getCommands()).includes(command)) throw new Error(`command '${command}' not found`);
    commands.executeCommand(command, ...args).then(undefined, (error) => window.showErrorMessage(String(error)));
  },
  languages: () => vscode.languages.getLanguages(),
  async create({ language }) {
    await window.showTextDocument(await workspace.openTextDocument({ language }));
  },
  async open({ uri, line }) {
    const selection = line ? lineRange(line) : undefined;
    await commands.executeCommand("vscode.open", vscode.Uri.parse(uri), { selection, preview: false });
  },
  files: async ({ include, exclude, most }) =>
    (await workspace.findFiles(include, exclude, most)).map((uri) => place(uri)),
  fileSymbols: async ({ uri }) =>
    flatten(await commands.executeCommand("vscode.executeDocumentSymbolProvider", vscode.Uri.parse(uri))).map(named),
  workspaceSymbols: async ({ query }) =>
    flatten(await commands.executeCommand("vscode.executeWorkspaceSymbolProvider", query)).map(named),
  themes: () =>
    vscode.extensions.all
      .flatMap((extension) => extension.packageJSON.contributes?.themes ?? [])
      .map((theme) => ({ id: theme.id ?? theme.label, name: theme.label ?? theme.id })),
  async configure({ key, value }) {
    await workspace.getConfiguration().update(key, value, vscode.ConfigurationTarget.Global);
    return workspace.getConfiguration().get(key);
  },
  launches: () =>
    (workspace.workspaceFolders ?? []).flatMap(({ uri, index }) =>
      workspace.getConfiguration("launch", uri).get("configurations", []).map(({ name }) => ({ name, index })),
    ),
  launch: ({ index, name }) => debug.startDebugging(workspace.workspaceFolders[index], name),
  breakpoints: () =>
    debug.breakpoints.map(({ id, location, functionName }) => ({
      id,
      ...(location ? place(location.uri, location.range) : { uri: "", path: functionName ?? "" }),
    })),
  addBreakpoint: ({ uri, line }) =>
    debug.addBreakpoints([new vscode.SourceBreakpoint(new vscode.Location(vscode.Uri.parse(uri), lineRange(line)))]),
  removeBreakpoints: ({ ids }) => debug.removeBreakpoints(debug.breakpoints.filter(({ id }) => ids.includes(id))),
};

async function answer(line, token) {
  try {
    const request = JSON.parse(line);
    if (request.token !== token) return { error: "The token is wrong." };
    // After a freeze, don't do what Rote has already reported as failed.
    if (Date.now() > request.until * 1000) return { error: "The request came too late." };
    if (!Object.hasOwn(operations, request.operation)) return { error: "Rote's extension is old. Run @code install." };
    return { value: (await operations[request.operation](request.values)) ?? null };
  } catch (error) {
    return { error: String(error?.message ?? error) };
  }
}

exports.activate = async (context) => {
  const windows = process.platform === "win32";
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = fs.lstatSync(folder);
  if (!windows && (uid !== process.getuid() || mode & 0o077)) throw new Error(`${folder} is open to other users.`);

  const id = crypto.randomBytes(6).toString("hex");
  const token = crypto.randomBytes(32).toString("hex");
  const address = windows ? `\\\\.\\pipe\\rote-${id}` : path.join(folder, `${id}.sock`);
  const server = net.createServer((socket) => {
    const drop = () => socket.destroy();
    socket.on("error", drop).setTimeout(60_000, drop);
    readline
      .createInterface({ input: socket })
      .on("error", drop)
      .once("line", async (line) => socket.end(JSON.stringify(await answer(line, token)) + "\n"));
  });
  await new Promise((resolve, reject) => server.on("error", reject).listen(address, resolve));

  // The note's time of change is when this window last had the focus.
  const note = path.join(folder, `${id}.json`);
  const stamp = (time) => fs.utimesSync(note, time, time);
  fs.writeFileSync(note, JSON.stringify({ address, token }), { mode: 0o600 });
  stamp(new Date(window.state.focused ? Date.now() : 0));
  const started = (session) => session && sessions.set(session.id, session.name);
  started(debug.activeDebugSession);
  context.subscriptions.push(
    debug.onDidStartDebugSession(started),
    debug.onDidTerminateDebugSession(({ id }) => sessions.delete(id)),
    window.onDidChangeWindowState(({ focused }) => focused && stamp(new Date())),
    new vscode.Disposable(() => {
      fs.rmSync(note, { force: true });
      server.close();
    }),
  );
};

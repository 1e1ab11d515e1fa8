async ([skill, values]) => {
  // Runs in the Navigator's page, and calls the globals that its own controls call.
  const fail = text => { throw new Error(text); };
  const until = async (test, failure) => {
    for (const end = Date.now() + 12000; !test(); await new Promise(wake => setTimeout(wake, 50))) {
      if (Date.now() > end) fail(failure);
    }
  };
  await until(
    () => window.map?.getZoom && window.navMap?.filters && window.reconstructMap && window.timeScale,
    "The map has not loaded, or is not a version of the Navigator that Rote knows.",
  );
  const {map, navMap, timeScale, reconstructMap, paleo_nav: controls} = window;
  const filters = navMap.filters;
  const intervals = Object.values(timeScale.interval_hash).filter(interval => interval.id);

  // The first view is a drawing of the whole world, and the map that can move has no height until it is left.
  const showsWorld = () => document.getElementById("map").offsetHeight < 2;
  const needModern = () => reconstructMap.visible && fail("The map of ancient continents can't be moved.");
  const needReconstructable = interval => {
    if (interval.level < 3 || interval.mid > 550) {
      fail("Ancient continents need a period or a finer interval, from the last 550 million years.");
    }
  };
  const view = () => {
    if (showsWorld()) return "The map shows the whole world.";
    const {lat, lng} = map.getCenter();
    return `The map is at ${lat.toFixed(1)}, ${lng.toFixed(1)}, zoom ${map.getZoom()}.`;
  };

  const skills = {
    goTo(centre, zoom) {
      needModern();
      navMap.goTo(centre, zoom);
      navMap.resize();
      navMap.refresh("reset");
      return view();
    },
    zoom(direction) {
      needModern();
      if (showsWorld()) return direction === "in" ? skills.goTo([7, 0], 4) : view();
      map.setZoom(map.getZoom() + (direction === "in" ? 1 : -1), {animate: false});
      return view();
    },
    pan(direction) {
      needModern();
      if (showsWorld()) fail("The map shows the whole world. Zoom in or go to a place first.");
      const [right, down] = {north: [0, -1], south: [0, 1], east: [1, 0], west: [-1, 0]}[direction];
      const {x, y} = map.getSize();
      map.panBy([right * x / 3, down * y / 3], {animate: false});
      return view();
    },
    interval(words) {
      const plain = name => name.toLowerCase().replaceAll("palaeo", "paleo")
        .replace(/^the | (eon|era|period|epoch|age|stage)$/g, "").replace(/^upper /, "late ").replace(/^lower /, "early ");
      const interval = intervals.find(each => plain(each.name) === plain(words))
        ?? fail(`The time scale has no interval called ${words}.`);
      if (reconstructMap.visible) needReconstructable(interval);
      timeScale.goTo(interval.name);
      navMap.filterByTime(interval.name);
      navMap.refresh("reset");
      if (reconstructMap.visible) reconstructMap.rotate(filters.selectedInterval);
      return `The map shows the ${interval.name}, ${interval.early_age} to ${interval.late_age} million years ago.`;
    },
    async taxon(name) {
      // The Navigator looks the name up later, and tells of a failure only with a dialog.
      const before = [...filters.taxa], alert = window.alert;
      const added = () => filters.taxa.some(taxon => !before.includes(taxon));
      let complaint = "";
      window.alert = text => { complaint = String(text); };
      try {
        navMap.filterByTaxon(name);
        await until(() => complaint || added(), "The database did not answer.");
      } finally {
        window.alert = alert;
      }
      if (!added()) fail(complaint);
      return `The map shows ${filters.taxa.map(taxon => taxon.name).join(", ")}.`;
    },
    ancient(on) {
      if (!on) {
        if (reconstructMap.visible) controls.closeReconstructMap();
        return "The map shows the modern continents.";
      }
      const chosen = filters.exist.selectedInterval && filters.selectedInterval.nam;
      needReconstructable(intervals.find(each => each.name === chosen) ?? fail("Choose a time interval first."));
      if (!reconstructMap.visible) controls.toggleReconstructMap();
      return `The map shows the continents of the ${chosen}.`;
    },
    clear() {
      skills.ancient(false);  // That view can't do without its interval.
      for (const button of document.querySelectorAll(".removeFilter")) button.click();
      return navMap.checkFilters() ? fail("Some filters could not be cleared.") : "The map has no filters.";
    },
  };
  return skills[skill](...values);
}

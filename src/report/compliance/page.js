function addFilters(table) {
  const rows = [...table.tBodies[0].rows];
  const bar = Object.assign(document.createElement("div"), { className: "filters" });
  const search = Object.assign(document.createElement("input"), { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const count = document.createElement("small");
  const menus = [...table.querySelectorAll("th[data-menu]")].map(heading => {
    const menu = Object.assign(document.createElement("select"), { ariaLabel: heading.textContent });
    const cell = row => row.cells[heading.cellIndex].textContent.trim();
    menu.add(new Option(`${heading.textContent}: all`, ""));
    for (const value of [...new Set(rows.map(cell))].sort()) menu.add(new Option(value, value));
    return { menu, accepts: row => !menu.value || cell(row) === menu.value };
  });
  const update = () => {
    const wanted = search.value.toLowerCase();
    for (const row of rows) {
      row.hidden = !(menus.every(({ accepts }) => accepts(row)) && row.textContent.toLowerCase().includes(wanted));
    }
    count.textContent = `${rows.filter(row => !row.hidden).length} of ${rows.length}`;
  };
  bar.append(search, ...menus.map(({ menu }) => menu), count);
  bar.addEventListener("input", update);
  table.parentElement.before(bar);
  update();
}

function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.closest("details")) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView({ block: target.matches(".file") ? "start" : "center" });
}

document.querySelectorAll("table.filtered").forEach(addFilters);
addEventListener("hashchange", revealTarget);
revealTarget();

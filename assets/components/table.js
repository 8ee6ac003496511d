// Shows a table that tables.py rendered and escaped, and reports clicks by row id.
export default function ({ data, parentElement, setTriggerValue }) {
  let scroller = parentElement.querySelector(".ft-table");
  if (!scroller) {
    scroller = Object.assign(document.createElement("div"), { className: "ft-table", tabIndex: 0 });
    parentElement.append(scroller);
  }
  const getSelectedRow = () => scroller.querySelector("[aria-selected=true]");

  const revealRow = (row) => {
    const top = row.offsetTop - scroller.querySelector("thead").offsetHeight;
    const bottom = row.offsetTop + row.offsetHeight - scroller.clientHeight;
    scroller.scrollTop = Math.min(top, Math.max(bottom, scroller.scrollTop));
  };

  const selectRow = (row) => {
    getSelectedRow()?.setAttribute("aria-selected", "false");
    row.setAttribute("aria-selected", "true");
    setTriggerValue("action", { select: row.dataset.id });
  };

  // Heights suit a window of 800 pixels. A taller one is shared out, most of it to a main table.
  const share = data.height >= 340 ? 0.8 : 0.2;
  scroller.style.maxHeight = data.height ? `calc(${data.height}px + max(0px, 100vh - 800px) * ${share})` : "none";
  if (scroller.renderedHtml !== data.html) {
    scroller.innerHTML = scroller.renderedHtml = data.html;
    const selected = getSelectedRow();
    if (selected) revealRow(selected);
    else scroller.scrollTop = 0;
  }

  scroller.onclick = (event) => {
    const link = event.target.closest("a[data-account]");
    const header = event.target.closest("[data-sort]");
    const row = event.target.closest("tr[data-id]");
    if (link) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      setTriggerValue("action", { account: link.dataset.account });
    } else if (header) setTriggerValue("action", { sort: header.dataset.sort });
    else if (row) selectRow(row);
  };

  scroller.onkeydown = (event) => {
    const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    const selected = getSelectedRow();
    const row = sibling && (selected ? selected[sibling] : scroller.querySelector("tr[data-id]"));
    if (!row) return;
    event.preventDefault();
    selectRow(row);
    revealRow(row);
  };
}

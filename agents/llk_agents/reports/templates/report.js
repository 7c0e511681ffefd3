// A table that is too wide for the page is set tighter, or else becomes a card for each row.
// So no figure is cut off.
function fitTables() {
  for (const box of document.querySelectorAll(".results")) {
    for (const form of ["", "tight", "cards"]) {
      box.className = `results ${form}`;
      if (box.scrollWidth <= box.clientWidth) break;
    }
  }
}
fitTables();
addEventListener("resize", fitTables);

// A table that is too wide for the page becomes a card for each row, so that no figure is cut off.
function fitTables() {
  for (const box of document.querySelectorAll(".results")) {
    box.classList.remove("cards");
    box.classList.toggle("cards", box.scrollWidth > box.clientWidth);
  }
}
fitTables();
addEventListener("resize", fitTables);

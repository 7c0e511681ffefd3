// A table that is too wide for the page is set tighter, or else becomes a card for each row.
// So no figure is cut off.
function fitTables() {
  for (const box of document.querySelectorAll(".results")) {
    // A browser lays a page out for paper only after this has run, so the paper's width is tried here.
    box.style.width = isPrinting ? "17.5cm" : "";
    for (const form of ["", "tight", "cards"]) {
      box.className = `results ${form}`;
      if (box.scrollWidth <= box.clientWidth) break;
    }
    box.style.width = "";
  }
}
let isPrinting = false;
fitTables();
addEventListener("resize", fitTables);
for (const type of ["beforeprint", "afterprint"]) {
  addEventListener(type, () => {
    isPrinting = type === "beforeprint";
    fitTables();
  });
}

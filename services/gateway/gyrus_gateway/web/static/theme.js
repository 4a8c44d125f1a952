// Not a module: it has to run before the first paint, or a chosen theme would flash the other.
document.documentElement.dataset.theme = localStorage.getItem("gyrus.theme") ?? "system";

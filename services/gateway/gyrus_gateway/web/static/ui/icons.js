// Line icons on a grid of 24.

import { svg } from "../lib/dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  logo: "M17.5 5.5a8.5 8.5 0 1 0 3 6.5H12",
  ask: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3zM8 9h8M8 12.5h5",
  search: `${ring(10.5, 10.5, 6.5)}M15.5 15.5l5 5`,
  code: "M8.5 7l-5 5 5 5M15.5 7l5 5-5 5",
  timeline: "M4 20v-6M9.3 20V5M14.7 20v-10M20 20v-4",
  reports: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM8.5 12l2.5 2.5 4.5-5",
  memory: "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",
  repos: "M5 18V6a3 3 0 0 1 3-3h11v13H7.5a2.5 2.5 0 0 0 0 5H19v-5M9.5 7.5H15",
  settings: `M4 7h8M18 7h2M4 17h2M12 17h8${ring(15, 7, 2.5)}${ring(9, 17, 2.5)}`,
  branch: `${ring(7, 18, 2.5)}${ring(17, 7, 2.5)}M7 3v12.5M17 9.5c0 5-3 8-7.5 8.5`,
  commit: `${ring(12, 12, 3.5)}M3 12h5.5M15.5 12H21`,
  tag: "M4 4h7l9 9-7 7-9-9zM8.5 8.5h.01",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  down: "M7 10l5 5 5-5",
  right: "M10 7l5 5-5 5",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17.3h.01",
  info: `${ring(12, 12, 9)}M12 11v5M12 8h.01`,
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  pin: "M9 4h6v6l3 4H6l3-4zM12 14v7M7.5 4h9",
  theme: `${ring(12, 12, 8.5)}M12 3.5v17M12 8h7M12 12h8.5M12 16h7`,
  keyboard: "M3 6h18v12H3zM7 10h.01M10.3 10h.01M13.7 10h.01M17 10h.01M8 14h8",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}

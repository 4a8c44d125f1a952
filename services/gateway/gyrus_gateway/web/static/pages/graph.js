// The entities that notes name, and the relations between them, as a picture.

import { h, svg } from "../lib/dom.js";
import { count, number, words } from "../lib/format.js";
import { layOut } from "../lib/graph-layout.js";
import { here } from "../lib/router.js";
import { briefNotes, loadScopes, memoryHeader } from "../ui/notes.js";
import { badge, section } from "../ui/parts.js";
import { empty, region, warnings } from "../ui/states.js";

const LABEL_CHARS = 24;
const GROUPS = {
  symbols: ["symbol", "file"],
  people: ["person", "organisation"],
  systems: ["technology", "component"],
  other: [],
};

export async function graphPage(page) {
  const { scope, repo, around, entity } = page.query;
  const [scopes, graph] = await Promise.all([loadScopes(page), page.api.get("/api/graph", { scope, repo, around })]);
  const head = memoryHeader(page, "Graph", scopes);
  if (!graph.entities.length) {
    return [
      head,
      empty("memory", "The graph is empty", "It grows from notes that name things: symbols, files, people, systems."),
    ];
  }
  const legend = h(
    "figcaption.meta",
    Object.keys(GROUPS).map((group) => h("span.legend", { class: group }, group)),
    h(
      "span.last",
      graph.total > graph.entities.length
        ? `The ${graph.entities.length} most named of ${number(graph.total)}`
        : count(graph.total, "entity", "entities"),
    ),
    around && h("a", { href: here({ around: null }) }, "Show the whole graph"),
  );
  const side = entity
    ? region(page, (api) => entityPanel(api, entity, scope))
    : h(
        "p.hint",
        "Choose an entity to see its notes and relations. A dotted line joins two that are only named together.",
      );
  const scroller = h("div.scroller", picture(graph, entity));
  // On a narrow screen the picture is wider than its frame, and its middle is where the entities are.
  new ResizeObserver(() => (scroller.scrollLeft = (scroller.scrollWidth - scroller.clientWidth) / 2)).observe(scroller);
  return [
    head,
    warnings(graph.warnings),
    h("div.columns", h("figure.card.graph", scroller, legend), h("aside.stack", side)),
  ];
}

function picture({ entities, edges }, chosen) {
  const labels = entities.map(({ name }) => (name.length > LABEL_CHARS ? `${name.slice(0, LABEL_CHARS - 1)}…` : name));
  const radii = entities.map(({ notes }) => Math.min(14, 3 + 2 * Math.sqrt(notes)));
  const index = new Map(entities.map(({ id }, place) => [id, place]));
  const links = edges.filter(
    (edge) => index.has(edge.subject) && index.has(edge.object) && edge.subject !== edge.object,
  );
  const sizes = labels.map((label, place) => [7 * label.length + 14, 2 * radii[place] + 26]);
  const centres = layOut(
    sizes,
    links.map(({ subject, object }) => [index.get(subject), index.get(object)]),
  );
  const touching = links.filter(({ subject, object }) => subject === chosen || object === chosen);
  const near = new Set([chosen, ...touching.flatMap(({ subject, object }) => [subject, object])]);
  const isDimmed = (isNear) => (index.has(chosen) && !isNear ? "dimmed" : "");

  const line = (edge) => {
    const [a, b] = [edge.subject, edge.object].map((id) => centres[index.get(id)]);
    const isStated = edge.relation !== "related_to";
    const [x, y, angle] = [(a.x + b.x) / 2, (a.y + b.y) / 2, (Math.atan2(b.y - a.y, b.x - a.x) * 180) / Math.PI];
    return svg(
      "g.edge",
      { class: `${isStated ? "stated" : ""} ${isDimmed(touching.includes(edge))}` },
      svg("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y }),
      isStated && svg("path", { d: "M-4-3.5L3 0l-7 3.5z", transform: `translate(${x} ${y}) rotate(${angle})` }),
      svg("title", words(edge.relation)),
    );
  };
  const node = ({ id, name, kind, notes }, place) => {
    const { x, y } = centres[place];
    const group = Object.keys(GROUPS).find((each) => GROUPS[each].includes(kind)) ?? "other";
    const label = `${name}: ${kind}, ${count(notes, "note")}`;
    return svg(
      "a.entity",
      {
        class: `${group} ${isDimmed(near.has(id))}`,
        href: here({ entity: id === chosen ? null : id }),
        "aria-label": label,
        "aria-current": id === chosen,
      },
      svg("title", label),
      svg("circle", { cx: x, cy: y, r: radii[place] }),
      svg("text", { x, y: y + radii[place] + 14 }, labels[place]),
    );
  };
  const [[left, width], [top, height]] = ["x", "y"].map((axis, side) => {
    const ends = centres.flatMap((centre, place) =>
      [-1, 1].map((sign) => centre[axis] + (sign * sizes[place][side]) / 2),
    );
    const [least, most] = [Math.min(...ends), Math.max(...ends)];
    const span = Math.max(most - least + 40, [620, 420][side]);
    return [(least + most - span) / 2, span];
  });
  return svg(
    "svg",
    { viewBox: `${left} ${top} ${width} ${height}`, role: "group", "aria-label": "Entity graph" },
    links.map(line),
    entities.map(node),
  );
}

async function entityPanel(api, id, scope) {
  const { entity, memories, relations } = await api.get("/api/graph/entity", { name: id, scope });
  const stated = relations.filter(({ relation }) => relation !== "related_to");
  const sentences = new Map(stated.map((step) => [`${step.subject} ${step.relation} ${step.object}`, step]));
  const relation = (step) => h("p.item", step.subject, h("span.muted", ` ${words(step.relation)} `), step.object);
  return [
    h(
      "div.row",
      h("h2.grow", entity.name),
      badge(entity.kind),
      h("a.button.small", { href: here({ around: entity.id }) }, "Only its notes"),
    ),
    sentences.size > 0 && h("div.card.list", [...sentences.values()].map(relation)),
    section("Notes", entity.notes, briefNotes(memories)),
  ];
}

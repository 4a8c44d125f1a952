"""Questions on unrelated subjects, each with the passage that answers it. Models are calibrated on them."""

from gyrus_shared.index.passages import Passage
from gyrus_shared.source.pieces import Piece

_PAIRS = {
    "How is sales tax added to an invoice?": (
        "billing/invoice.py:total",
        "def total(lines, region):\n    net = sum(line.price * line.quantity for line in lines)\n"
        "    return round(net * (1 + TAX_RATES[region]), 2)",
    ),
    "What happens when a password is entered wrongly too often?": (
        "auth/Login.java:Login.reject",
        "void reject(Account account) {\n    if (++account.failedAttempts >= MAX_ATTEMPTS)\n"
        "        account.lockUntil(clock.now().plus(LOCKOUT));\n}",
    ),
    "Where are thumbnails made from pictures?": (
        "media/resize.go:Shrink",
        "func Shrink(img image.Image, width int) image.Image {\n\theight := img.Bounds().Dy() * width / "
        "img.Bounds().Dx()\n\treturn scale(img, width, height)\n}",
    ),
    "How does the cache choose which entry to drop?": (
        "store/lru.rs:Lru.evict",
        "fn evict(&mut self) {\n    while self.entries.len() > self.capacity {\n"
        "        let oldest = self.order.pop_front().unwrap();\n        self.entries.remove(&oldest);\n    }\n}",
    ),
    "How is the temperature read from the sensor?": (
        "drivers/thermal.c:read_celsius",
        "int read_celsius(struct sensor *dev)\n{\n\tuint16_t raw = i2c_read_word(dev->bus, REG_TEMP);\n"
        "\treturn (raw >> 4) / 16;\n}",
    ),
    "Which key closes the dialog?": (
        "ui/Modal.tsx:useDismiss",
        "function useDismiss(onClose) {\n  useEffect(() => listen('keydown', (event) => {\n"
        "    if (event.key === 'Escape') onClose()\n  }), [onClose])\n}",
    ),
    "How is the shortest route between two stations found?": (
        "transit/planner.py:route",
        "def route(graph, origin, goal):\n    heap = [(0, origin)]\n    while heap:\n"
        "        distance, stop = heappop(heap)\n        relax(graph.neighbours(stop), distance, heap)",
    ),
    "When is a reminder mailed to a subscriber?": (
        "jobs/renewal.rb:Renewal.perform",
        "def perform\n  Subscription.expiring_within(7.days).each do |subscription|\n"
        "    Mailer.renewal_notice(subscription).deliver_later\n  end\nend",
    ),
    "How are leap years handled?": (
        "calendar/Dates.cs:Dates.DaysInFebruary",
        "static int DaysInFebruary(int year) =>\n    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;",
    ),
    "How do I restore the database from a backup?": (
        "docs/recovery.md:Restoring",
        "## Restoring\n\nStop the server, unpack the latest snapshot into the data directory, and replay the log.",
    ),
    "What stops the player from walking through walls?": (
        "game/physics.cpp:Body.move",
        "void Body::move(Vec2 step) {\n    for (auto& obstacle : level.solids)\n"
        "        if (box.shifted(step).intersects(obstacle)) return;\n    position += step;\n}",
    ),
    "How is the volume of a recording evened out?": (
        "audio/gain.js:normalize",
        "function normalize(samples) {\n  const peak = Math.max(...samples.map(Math.abs))\n"
        "  return samples.map((sample) => sample / peak)\n}",
    ),
    "How are quoted fields of a CSV row split?": (
        "import/Reader.kt:cells",
        "fun cells(row: String) = buildList {\n    for (char in row) when {\n"
        "        char == QUOTE -> quoted = !quoted\n        char == ',' && !quoted -> add(flush())\n    }\n}",
    ),
    "Which products are running out in the warehouse?": (
        "reports/stock.sql:low_stock",
        "CREATE VIEW low_stock AS\nSELECT sku, on_hand FROM inventory WHERE on_hand < reorder_level;",
    ),
    "How is a lost connection to the broker re-established?": (
        "net/Session.swift:Session.reconnect",
        "func reconnect() async {\n    while !socket.isOpen {\n        await sleep(backoff.next())\n"
        "        try? await socket.open(endpoint)\n    }\n}",
    ),
    "Where is the TLS certificate renewed?": (
        "ops/rotate.sh:rotate",
        'rotate() {\n  openssl x509 -checkend 604800 -in "$CERT" || certbot renew\n  nginx -s reload\n}',
    ),
}


def _passage(place: str, text: str) -> Passage:
    path, symbol = place.split(":")
    return Passage(path, 1, text.count("\n") + 1, f"{text}\n", Piece(f"{text}\n", symbol), 0)


QUESTIONS = list(_PAIRS)
PASSAGES = [_passage(*answer) for answer in _PAIRS.values()]

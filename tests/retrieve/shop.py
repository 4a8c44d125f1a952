"""A small project in several languages, and what the retrieval tests share."""

AUDIT_STEPS = "".join(
    f"    # Step {n}: tally the ledger column.\n    total = total + ledger.column({n}) * weights[{n}]\n\n"
    for n in range(60)
)

SHOP = {
    "shop/basket.py": '''\
from shop.pricing import apply_discount

MAX_ITEMS = 99


class Basket:
    """What a customer is about to buy."""

    def __init__(self):
        self.items = {}

    def add_item(self, sku, quantity):
        if quantity > MAX_ITEMS:
            raise ValueError(f"cannot hold {quantity} units of {sku} in one basket")
        self.items[sku] = self.items.get(sku, 0) + quantity

    def checkout_total(self, prices, coupon):
        subtotal = sum(prices[sku] * count for sku, count in self.items.items())
        return apply_discount(subtotal, coupon)
''',
    "shop/pricing.py": '''\
def apply_discount(amount, coupon):
    """Take a coupon's percentage off, unless the coupon has expired."""
    if coupon.expired:
        raise LookupError("coupon %s expired on %s and is "
                          "no longer accepted" % (coupon.code, coupon.until))
    return amount * (100 - coupon.percent) // 100
''',
    "shop/audit.py": f"""\
# Runs every night.
def reconcile_ledger(ledger,
                     weights):
    total = 0

{AUDIT_STEPS}    if total < 0:
        notify_treasurer("overdraft detected while closing the books")

{AUDIT_STEPS}    return total
""",
    "web/src/upload.js": """\
export function validateImage(file) {
  if (file.size > 5e6) {
    throw new Error(`image ${file.name} is larger than five megabytes`);
  }
}

export async function uploadAvatar(file) {
  validateImage(file);
  return fetch("/avatar", { method: "PUT", body: file });
}
""",
    "courier/route.go": """\
package courier

import "fmt"

type Planner struct{ stops []string }

// NextStop gives the address that the van drives to after the given one.
func (p *Planner) NextStop(index int) (string, error) {
	if index < 0 {
		return "", fmt.Errorf("no stop number %d on route %q", index, p.stops)
	}
	return p.stops[index+1], nil
}

func Plan(stops []string) *Planner {
	return &Planner{stops}
}
""",
    "billing/src/main/java/org/shop/Invoice.java": """\
package org.shop;

public class Invoice {
    private Customer customer;

    public String recipient() {
        return customer.name();
    }

    public String render() {
        return "Invoice for " + recipient();
    }
}
""",
    "scanner/barcode.h": "int decode_barcode(const char *stripes, int length);\n",
    "scanner/barcode.c": """\
/*
 * Copyright (c) 2020 The authors of the barcode scanner
 * SPDX-License-Identifier: MIT
 */

#include "barcode.h"

#ifdef WITH_CHECKSUM
/* The last stripe of a barcode repeats the sum of all the others, modulo ten. A smudged label fails this
 * comparison nine times out of ten, and the scanner then asks for the barcode to be shown once more. */
static int check_digit(const char *stripes, int length)
{
	return stripes[length - 1] % 10;
}
#endif

/* Reads the stripes from left to right. Wide and narrow ones alternate, and the first is always narrow, which
 * tells the scanner which way round the label is being held. */
int decode_barcode(const char *stripes, int length)
{
	if (length < 8)
		fprintf(stderr, "%s: barcode has only %d stripes\\n", getenv("SCANNER_DEVICE"), length);
	return check_digit(stripes, length);
}
""",
    "Makefile": "firmware: scanner/barcode.c\n\t$(CC) -O2 -o $@ $<\n\nclean:\n\trm -f firmware\n",
    "docs/coupons.md": "# Coupons\n\nA coupon gives a discount until it has expired. Enter its code at the till.\n",
    "po/de.po": 'msgid "coupon expired"\nmsgstr "Gutschein abgelaufen"\n\nmsgid "discount"\nmsgstr "Rabatt"\n',
    "tests/test_pricing.py": """\
def test_expired_coupon_gives_no_discount(expired_coupon):
    with raises(LookupError, match="coupon SPRING expired on 2020-05-01 and is no longer accepted"):
        apply_discount(100, expired_coupon)
""",
}


def line_of(path, text):
    return SHOP[path][: SHOP[path].index(text)].count("\n") + 1


def places(reply):
    return [(excerpt["file"], excerpt["symbol"]) for excerpt in reply["evidence"]]

"""A name, a message or a stack trace puts its source first."""

import pytest

from tests.retrieve.shop import line_of, places

INVOICE = "billing/src/main/java/org/shop/Invoice.java"

NAMES = {
    "apply_discount": ("shop/pricing.py", "apply_discount"),
    "`add_item()`": ("shop/basket.py", "Basket.add_item"),
    "Basket": ("shop/basket.py", "Basket"),
    "MAX_ITEMS": ("shop/basket.py", "MAX_ITEMS"),
    "shop.pricing.apply_discount": ("shop/pricing.py", "apply_discount"),
    "Invoice#render": (INVOICE, "Invoice.render"),
    "Planner::NextStop": ("courier/route.go", "Planner.NextStop"),
    "decode_barcode": ("scanner/barcode.c", "decode_barcode"),  # not its prototype
    "SCANNER_DEVICE": ("scanner/barcode.c", "decode_barcode"),  # no symbol
    "reconcile_ledger": ("shop/audit.py", "reconcile_ledger"),
    "src/upload.js": ("web/src/upload.js", "validateImage"),
}
MESSAGES = {
    "ValueError: cannot hold 120 units of AB-7 in one basket": ("shop/basket.py", "Basket.add_item", "cannot hold"),
    "coupon SPRING expired on 2020-05-01 and is no longer accepted": ("shop/pricing.py", "apply_discount", "longer"),
    "Error: image me.png is larger than five megabytes": ("web/src/upload.js", "validateImage", "megabytes"),
    'no stop number -1 on route ["a" "b"]': ("courier/route.go", "Planner.NextStop", "no stop"),
    "/dev/scanner0: barcode has only 3 stripes": ("scanner/barcode.c", "decode_barcode", "has only"),
    "%s: barcode has only %d stripes": ("scanner/barcode.c", "decode_barcode", "has only"),
    "overdraft detected while closing": ("shop/audit.py", "reconcile_ledger", "overdraft"),
    "Ever since Monday the nightly job has been mailing us 'overdraft detected while closing the books', "
    "and nobody on the team can say why": ("shop/audit.py", "reconcile_ledger", "overdraft"),
}
TRACES = {
    "python": (
        f"""Traceback (most recent call last):
  File "/srv/app/shop/basket.py", line {line_of("shop/basket.py", "return apply")}, in checkout_total
    return apply_discount(subtotal, coupon)
  File "/srv/app/shop/pricing.py", line 3, in apply_discount
    if coupon.expired:
  File "/usr/lib/python3/site-packages/orm/audit.py", line 4, in __getattr__
AttributeError: expired""",
        [("shop/pricing.py", "apply_discount"), ("shop/basket.py", "Basket.checkout_total")],
    ),
    "python on Windows, at another version": (
        'Traceback (most recent call last):\r\n  File "C:\\app\\shop\\basket.py", line 700, in add_item\r\nKeyError: 1',
        [("shop/basket.py", "Basket.add_item")],
    ),
    "javascript": (
        """TypeError: Cannot read properties of undefined (reading 'size')
    at validateImage (file:///app/web/src/upload.js:2:12)
    at async Module.uploadAvatar (/app/web/src/upload.js:8:3)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)""",
        [("web/src/upload.js", "validateImage"), ("web/src/upload.js", "uploadAvatar")],
    ),
    "go": (
        """panic: runtime error: index out of range [3] with length 3

goroutine 1 [running]:
example.invalid/shop/courier.(*Planner).NextStop(0xc000010000, {0x2, 0x1})
\t/home/build/shop/courier/route.go:12 +0x1d
main.main()
\t/home/build/van/main.go:9 +0x25""",
        [("courier/route.go", "Planner.NextStop")],
    ),
    "java": (
        """Exception in thread "main" java.lang.NullPointerException
\tat java.base/java.util.Objects.requireNonNull(Objects.java:209)
\tat org.shop.Invoice.recipient(Invoice.java:7)
\tat org.shop.Invoice.render(Invoice.java:11)""",
        [(INVOICE, "Invoice.recipient"), (INVOICE, "Invoice.render")],
    ),
    "gdb": (
        """#0  0x0000555555555131 in check_digit (stripes=0x0, length=9) at scanner/barcode.c:13
#1  decode_barcode (stripes=0x0, length=9) at scanner/barcode.c:23""",
        [("scanner/barcode.c", "check_digit"), ("scanner/barcode.c", "decode_barcode")],
    ),
    "address sanitizer": (
        """==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000011
    #0 0x4f5a21 in check_digit /src/scanner/barcode.c:13:9
    #1 0x4f5b02 in decode_barcode /src/scanner/barcode.c:23:9""",
        [("scanner/barcode.c", "check_digit"), ("scanner/barcode.c", "decode_barcode")],
    ),
    "backtrace without lines": (
        "./firmware(decode_barcode+0x1a)[0x401136]\n/lib/libc.so.6(__libc_start_main+0xf3)[0x7f1c]",
        [("scanner/barcode.c", "decode_barcode")],
    ),
}


@pytest.mark.parametrize("name", NAMES)
def test_a_name_puts_its_definition_first(shop, name):
    assert places(shop.retrieve(name))[0] == NAMES[name]


@pytest.mark.parametrize("message", MESSAGES)
def test_a_message_puts_the_code_that_prints_it_first(shop, message):
    file, symbol, words = MESSAGES[message]
    first = shop.retrieve(message)["evidence"][0]
    assert (first["file"], first["symbol"], first["how"]) == (file, symbol, "holds the message")
    assert words in first["code"]


@pytest.mark.parametrize("runtime", TRACES)
def test_a_stack_trace_puts_our_innermost_frame_first(shop, runtime):
    trace, frames = TRACES[runtime]
    reply = shop.retrieve(trace)
    assert places(reply)[: len(frames)] == frames
    assert sum("stack trace" in excerpt["how"] for excerpt in reply["evidence"]) == len(frames)


def test_a_class_comes_with_its_members(shop):
    first = shop.retrieve("Basket")["evidence"][0]
    assert first["code"].startswith("class Basket:")
    assert first["code"].endswith("return apply_discount(subtotal, coupon)\n")


def test_a_question_that_shares_a_few_words_with_a_message_does_not_quote_it(shop):
    reply = shop.retrieve("How many units of a product may a customer put in one order, and who decides that?")
    assert reply["evidence"]
    assert "holds the message" not in [excerpt["how"] for excerpt in reply["evidence"]]


@pytest.mark.parametrize("text", ["a" * 20_000, "a." * 10_000, "at x (" * 3_000, "a/b.c:1\n" * 2_500, '"%s' * 6_000])
def test_the_longest_odd_questions_are_answered(shop, text):
    assert shop.retrieve(text)["question"] == text

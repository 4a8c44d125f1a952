"""How the command and the MCP tools title the lists in a reply about a symbol."""

SYMBOL_LISTS = {
    "callers": "Called by",
    "possible_callers": "Possibly called by",
    "implementations": "Implemented by",
    "referrers": "Referred to by",
    "possible_referrers": "Possibly referred to by",
    "calls": "Calls",
    "possible_calls": "Possibly calls",
    "mentions": "Mentioned in",
}
# Why a use is only possible, by its `how`.
DOUBTS = {"dispatch": "by dispatch", "name": "by name only", "member": "by name only"}

"""A tiny real request, for `gyrus doctor`."""

import asyncio
import time

from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.checks import CHECK_WRITER, Checked, CheckRequest
from gyrus_shared.providers import Provider
from gyrus_shared.providers.caps import cap_objection
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.usage import record_usage, remaining_budget
from gyrus_writer.completion import Completion
from gyrus_writer.prompt import Prompt

PROMPT = Prompt("Reply with one word.", "Say yes.")
MAX_TOKENS = 16  # a model that spends them on reasoning has still shown that it answers
SECONDS = CHECK_WRITER.timeout - 5


def probe(provider: Provider, caller: Caller, _request: CheckRequest) -> Checked:
    if objection := cap_objection(provider, remaining_budget(caller)):
        return Checked(ok=False, detail=objection.explanation)
    completion, started = Completion(provider, caller.tenant_id, lambda _: None), time.perf_counter()
    try:
        asyncio.run(asyncio.wait_for(completion.run(PROMPT, MAX_TOKENS), SECONDS))
    except ModelUnavailable as error:
        return Checked(ok=False, detail=str(error))
    except TimeoutError:
        return Checked(ok=False, detail=f"{provider.host} did not answer within {SECONDS} s.")
    finally:
        record_usage(caller, "writer", provider.model, completion.spend)
    return Checked(ok=True, detail=f"{provider.model} answered in {time.perf_counter() - started:.1f} s")

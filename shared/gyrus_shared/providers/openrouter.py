"""What OpenRouter adds to the formats that it speaks."""

from typing import Annotated

from pydantic import BaseModel, Field

# By default it also routes to providers that store what they are sent, and may train on it.
NO_RETENTION = {"provider": {"zdr": True, "data_collection": "deny"}}

_Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _CostDetails(BaseModel):
    upstream_inference_cost: _Dollars | None = None


class ReportedCost(BaseModel):
    """Fields of a reply's `usage`."""

    cost: _Dollars | None = None
    is_byok: bool | None = None  # the user's own key paid the upstream provider, and `cost` is only OpenRouter's fee
    cost_details: _CostDetails | None = None

    def total(self, at_list_price: float) -> float:
        """`at_list_price` stands in for whatever was not reported."""
        if not self.is_byok:
            return at_list_price if self.cost is None else self.cost
        upstream = self.cost_details.upstream_inference_cost if self.cost_details else None
        return (self.cost or 0) + (at_list_price if upstream is None else upstream)

from decimal import Decimal

from agents.events import Spent


def estimate(model: str, input_tokens: int, cached_tokens: int, output_tokens: int) -> Spent:
    """Estimate the cost from the API prices that genai-prices ships. Nothing is fetched."""
    import genai_prices  # large, and only the worker needs it

    usage = genai_prices.Usage(
        input_tokens=input_tokens, cache_read_tokens=cached_tokens, output_tokens=output_tokens
    )
    cost: Decimal | None
    try:
        cost = genai_prices.calc_price(usage, model).total_price
    except (LookupError, ValueError):
        cost = None
    return Spent(input_tokens, cached_tokens, output_tokens, cost, estimated=True)

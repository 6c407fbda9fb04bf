from typing import Literal


def submit_expense(
    amount: float,
    currency: Literal["EUR", "USD", "GBP"],
    category: Literal["meals", "transport", "lodging", "supplies"],
    billable: bool = False,
) -> str:
    """Submit a work expense for reimbursement.

    Args:
        amount: The total spent, in major currency units, e.g. 12.50.
        currency: The currency the expense was paid in.
        category: The kind of expense.
        billable: Whether to pass the cost on to the client.
    """
    raise NotImplementedError


def water_garden(zone: int, minutes: int = 10) -> str:
    """Start the sprinklers in one garden zone now.

    Args:
        zone: The number of the zone to water.
        minutes: How long to water, in minutes.
    """
    raise NotImplementedError


def copy_file(source: str, destination: str, overwrite: bool = False) -> str:
    """Copy a file in the user's drive.

    Args:
        source: Path of the file to copy.
        destination: Path of the copy.
        overwrite: Replace the destination if it already exists.
    """
    raise NotImplementedError


def return_order(
    order_id: str,
    method: Literal["drop_off", "home_pickup"] = "drop_off",
) -> str:
    """Start a return for an online shop order.

    Args:
        order_id: The order number shown on the receipt.
        method: Whether the customer drops the parcel off or a courier collects it.
    """
    raise NotImplementedError


TOOLS = [submit_expense, water_garden, copy_file, return_order]

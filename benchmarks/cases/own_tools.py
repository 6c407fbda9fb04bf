"""Tools for a personal assistant agent."""

from typing import Literal


def transfer_money(
    from_account: str,
    to_account: str,
    amount: float,
    currency: Literal["EUR", "USD", "GBP"] = "EUR",
    reference: str = "",
    instant: bool = False,
) -> str:
    """Transfer money from one account to another.

    Args:
        from_account: Name or id of the account to debit.
        to_account: Name or id of the account to credit.
        amount: Amount in major units (euros, not cents).
        currency: Currency of the amount.
        reference: Text shown on the recipient's statement.
        instant: Send as an instant payment, for an extra fee.
    """
    raise NotImplementedError


def cancel_subscription(
    subscription_id: str,
    when: Literal["end_of_period", "immediately"] = "end_of_period",
    delete_data: bool = False,
) -> str:
    """Cancel a subscription.

    Args:
        subscription_id: The subscription's id, such as SUB-1000.
        when: Whether access ends with the paid period or right away.
        delete_data: Also permanently delete the data stored with it.
    """
    raise NotImplementedError


def email_file(
    path: str,
    recipients: list[str],
    subject: str = "",
    compress: bool = False,
) -> str:
    """Send a file as an e-mail attachment.

    Args:
        path: The file to attach.
        recipients: E-mail addresses to send it to.
        subject: Subject line; the file name is used if empty.
        compress: Zip the file before sending.
    """
    raise NotImplementedError


def set_thermostat(
    room: str,
    temperature: float,
    unit: Literal["celsius", "fahrenheit"] = "celsius",
    duration_minutes: int | None = None,
) -> str:
    """Set the target temperature of a room.

    Args:
        room: Name of the room.
        temperature: Target temperature.
        unit: Unit of the temperature.
        duration_minutes: How long to hold it; until changed if omitted.
    """
    raise NotImplementedError


def book_table(
    restaurant: str,
    date: str,
    time: str,
    party_size: int,
    seating: Literal["any", "indoor", "outdoor"] = "any",
    high_chairs: int = 0,
) -> str:
    """Book a table at a restaurant.

    Args:
        restaurant: Name of the restaurant.
        date: Day of the booking, YYYY-MM-DD.
        time: Time of arrival, 24-hour HH:MM.
        party_size: Number of guests.
        seating: Where to sit.
        high_chairs: Number of children's high chairs needed.
    """
    raise NotImplementedError


TOOLS = [transfer_money, cancel_subscription, email_file, set_thermostat, book_table]

"""Three discounts that were never meant to meet add up to more than the price."""

from hypothesis import given
from hypothesis import strategies as st

DISCOUNTS = [
    (lambda o: o["coupon"].startswith("SPRING-") and o["coupon"].endswith("-VIP"), lambda o: 45),
    (lambda o: o["quantity"] >= 144 and o["quantity"] % 144 == 0, lambda o: 30),
    (lambda o: 73_400 <= o["item"] < 73_450, lambda o: 20 if o["quantity"] < 1000 else 35),
    (lambda o: o["coupon"] == "WELCOME", lambda o: 10),
]


def total(order):
    percent = sum(map(lambda rule: rule[1](order), filter(lambda rule: rule[0](order), DISCOUNTS)))
    return order["price"] * order["quantity"] * (100 - percent) // 100


number = st.integers(1, 10**6)


@given(
    st.fixed_dictionaries(
        {"coupon": st.text(), "item": number, "quantity": number, "price": number}
    )
)
def test_lambda_stacked_discounts(order):
    assert total(order) >= 0

from tests.books import contract, event


def test_a_refund_that_comes_back_is_undone_to_the_cent_and_can_be_made_again(books):
    shares = {"A": "1/3", "B": {"share": "2/3", "bears_chargeback": False}}
    books.approve(contract(shares=shares, refund_returns_fee=True))
    steps = [
        ("refund_reversal", "0.01"),
        ("chargeback", "30.00"),
        ("refund", "70.00"),
        ("refund_reversal", "70.01"),
        ("refund_reversal", "70.00"),
        ("refund", "70.00"),
    ]
    later = (
        event(type, amount, event_date=f"2026-07-1{n}", event_ref=str(n))
        for n, (type, amount) in enumerate(steps)
    )
    books.send(event(), *later)
    books.run()
    refused = [n for n, verdict in enumerate(books.verdicts()) if verdict == "over_reversal"]
    assert refused == [1, 4]
    assert books.parts()[2:] == [[-2333, -4667], [2333, 4667], [-2333, -4667]]
    assert books.parts("fee")[2:] == [[-47, -93], [47, 93], [-47, -93]]

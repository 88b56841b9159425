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


def test_the_steps_of_one_day_count_in_whatever_order_they_happened(books):
    books.approve(contract())
    made, failed = ("refund", 100), ("refund_reversal", 100)
    lost, won = ("chargeback", 100), ("chargeback_reversal", 100)
    # The day before, the day itself, the gross that is left, and how many steps are refused.
    stories = [
        ([made], [failed, made], 0, 0),
        ([lost], [won, lost], 0, 0),
        ([], [made, failed, made], 0, 0),
        ([], [made, failed] * 3 + [made], 0, 0),
        ([], [made, failed, ("refund", 60)], 40, 0),
        ([lost], [won, made], 0, 0),
        ([], [lost, won, made], 0, 0),
        ([made], [failed, made, failed, lost], 0, 0),
        ([made], [failed, made, made], 0, 1),
        ([made], [failed, made, won], 0, 1),
        ([made], [("refund_reversal", 500), made], 0, 2),
        ([made], [("refund_reversal", 40), made], 40, 1),
    ]
    events = [event(payment_id=f"P{n:02}") for n in range(len(stories))] + [
        event(type, f"{amount}.00", payment_id=f"P{n:02}", event_date=day, event_ref=f"{day}/{k}")
        for n, story in enumerate(stories)
        for day, steps in zip(("2026-07-10", "2026-07-12"), story[:2], strict=True)
        for k, (type, amount) in enumerate(steps)
    ]
    for half in (events[::2], events[::-1]):
        books.send(*half)
        books.run()
    found = books.query(
        """select sum(signed_gross(type, amount)) filter (is_counted),
            count(*) filter (reason = 'over_reversal')
        from silver.current_events group by payment_id order by payment_id"""
    )
    assert found == [story[2:] for story in stories]
    assert books.rows("gross") == {"B1/A": ("48.00",), "B1/B": ("32.00",)}

from lastro.cli.ledger.output import show_fund
from lastro.demo.ledger import FUND, load_sample_fund


def test_the_sample_fund_shows_its_lots_monthly_report_and_quota(workspace, capsys):
    assert [result.final_status for result in load_sample_fund(workspace)] == ["DONE"] * 3
    show_fund(workspace, FUND)
    shown = {" ".join(line.split()) for line in capsys.readouterr().out.splitlines()}
    assert {
        "2026 5 000001 01 003AA_20260501.IPL 1 6",
        "2026 5 000002 04 003AA_20260504.IPL 1 7",
        "2026 5 000003 05 003AA_20260505.IPL 1 7",
        # 1,000,000.00 earns 527.58 and owes 43.65; then 50,000.00 is subscribed.
        "003AA_20260504.IPL Imported 7 entries DONE 1 7/7 18 1.00048393",
        "2026-05-04 1,050,483.93 1,049,975.81520374 1.00048393 no",
    } <= shown

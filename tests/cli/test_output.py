from random import Random

from lastro.cli.output import print_table


def test_no_cell_of_a_wide_table_loses_its_end(capsys):
    random = Random(1)
    for _ in range(100):
        row = {
            f"c{n}": " ".join(
                "x" * random.choice([3, 8, 12, 44]) + "Z" for _ in range(random.choice([1, 2, 12]))
            )
            for n in range(random.randint(2, 9))
        }
        print_table([row], list(row))
        assert capsys.readouterr().out.count("Z") == "".join(row.values()).count("Z")

from annotation.formats import latex


def test_a_name_stays_readable_and_its_hyphens_stay_apart():
    assert latex.escape("gpt-4o --x\n[1]_") == r"gpt-4o -{}-x {[}1{]}\_"


def test_latex_is_never_left_with_more_waiting_tables_than_it_can_hold():
    runs = latex.for_pasting([latex.table("l", [["a"], ["b"]], "c")] * 90).split(r"\clearpage")
    assert [run.count(r"\begin{table*}") for run in runs] == [40, 40, 10]

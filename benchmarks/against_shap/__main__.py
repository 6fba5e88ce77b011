"""The default `pe` against SHAP and the other rivals, on DistilBERT SST-2.

python -m benchmarks.against_shap                    print the tables of the committed results
python -m benchmarks.against_shap --out mine.jsonl   measure afresh; run it again to resume
"""

import argparse
from pathlib import Path

from benchmarks.against_shap.jobs import all_jobs, read_records, run
from pe_lab.errors import PELabError, check_int
from pe_lab.files import shipped_results, write_atomic


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--out", type=Path, help="the results file to fill")
    parser.add_argument("--picture", type=Path, help="where to save faithfulness against time")
    parser.add_argument("--workers", type=int, default=2, help="one core each")
    parser.add_argument("--tree-sentences", type=int, default=100, help="for hedge and he_loo")
    parser.add_argument("--pipeline-sentences", type=int, default=10)
    parser.add_argument("--merge-sentences", type=int, default=50)
    options = parser.parse_args()
    try:
        if options.out:
            sizes = options.tree_sentences, options.pipeline_sentences, options.merge_sentences
            jobs = all_jobs(*(check_int("A number of sentences", size, 1) for size in sizes))
            run(jobs, options.out, check_int("--workers", options.workers, 1))
        # Imported late, so that the workers start without them.
        from benchmarks.against_shap import picture, tables

        records = read_records(options.out or shipped_results("against_shap.jsonl"))
        tables.print_tables(records)
        if options.picture:
            write_atomic(options.picture, picture.draw(records))
    except PELabError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()

"""A long report shares its work with other processes, and is the same for it."""

import os
import re
import time

from report_support import report
from support import EXAMPLES

from loghr_exact.pages.other_cores import other_cores


def test_a_worker_does_the_last_jobs_and_each_result_keeps_its_place(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with other_cores(priors=6) as share:
        first, last = share([os.getcwd, os.getpid])
        time.sleep(1)  # By then the last job is on its way to the worker.
        assert first() == os.getcwd()
        assert last() != os.getpid()


def test_the_page_does_not_depend_on_the_number_of_cores(tmp_path, monkeypatch):
    analysis = f"studies = '{EXAMPLES / 'studies.csv'}'\ntrial = {{ hr = 0.8, events = 300 }}\n"
    analysis += "[[priors]]\nmodel = 'map'\noverall_mean = 0\noverall_sd = 2\nheterogeneity_scale = 0.3\n"
    analysis += "".join(
        f"[[priors]]\nname = 'sd {sd}'\nmodel = 'normal'\nprior_mean = 0\nprior_sd = {sd}\n" for sd in range(1, 5)
    )
    analysis += f"[[priors]]\nexperts = '{EXAMPLES / 'experts.csv'}'\nflip = true\n"
    pages = []
    for cores in (1, 2):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        pages.append(re.sub(r"\d{4}-\d\d-\d\d[ T]?[\d:]*", "", str(report(tmp_path, analysis))))
    assert pages[0] == pages[1]

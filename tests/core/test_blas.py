from concurrent.futures import ThreadPoolExecutor

import scipy.linalg  # noqa: F401
from threadpoolctl import ThreadpoolController, threadpool_info

from formulafit.core.blas import single_threaded


def test_a_worker_thread_gets_the_limit_and_gives_it_back():
    blas = ThreadpoolController().select(user_api="blas")

    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    def work():
        with blas.limit(limits=2):
            before = threads()
            with single_threaded():
                assert threads() == {1}
            assert threads() == before

    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()

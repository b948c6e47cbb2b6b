from tool import place_of, source_line, warpmem, with_report


def test_numba_and_cuda_core_run_until_a_fault_at_the_scripts_line(tmp_path):
    result, report = with_report(tmp_path, "explain", "use_numba.py")
    assert (result.returncode, result.stdout) == (121, "[ 63 127] [8128]\n[36 32]\n"), result.stderr
    assert source_line("use_numba.py", "no bound") in result.stderr
    reverse, add, _ = report["launches"]
    assert reverse["kernel"].startswith("__main__::reverse_blocks(Array<int")
    (load,) = [each for each in reverse["accesses"] if (each["space"], each["operation"]) == ("global", "load")]
    assert (load["file"], load["line"], load["sectors"]) == (*place_of("use_numba.py", "no bound"), 16)
    assert add["totals"]["global_store_sectors"] == 4


def test_a_static_runtime_is_named_with_the_way_round():
    result = warpmem("run", "python", "-c", "from cuda.bindings import runtime; runtime.cudaMalloc(4)")
    assert result.returncode == 122
    assert "has the CUDA runtime linked statically" in result.stderr
    assert "--kernel" in result.stderr


def test_the_users_own_sitecustomize_still_runs(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('own')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert warpmem("run", "python", "-c", "print('script')").stdout == "own\nscript\n"

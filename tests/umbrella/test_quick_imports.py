"""A hook's own way to import."""

import py_compile
from importlib.util import module_from_spec

from polydeukes.cli.quick_imports import BytecodeFinder

BY_TIME = py_compile.PycInvalidationMode.TIMESTAMP


def test_only_fresh_bytecode_of_our_own_is_taken(tmp_path):
    source, find = tmp_path / "part/__init__.py", BytecodeFinder().find_spec
    source.parent.mkdir()
    source.write_text("ANSWER = 1")
    assert find("polydeukes.part", [str(tmp_path)]) is None
    py_compile.compile(source, invalidation_mode=BY_TIME)
    spec = find("polydeukes.part", [str(tmp_path)])
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    assert (module.ANSWER, module.__file__, module.__path__) == (1, str(source), [str(source.parent)])
    assert find("other.part", [str(tmp_path)]) is None
    source.write_text("ANSWER = 22")
    assert find("polydeukes.part", [str(tmp_path)]) is None
    py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    assert find("polydeukes.part", [str(tmp_path)]).origin == str(source)

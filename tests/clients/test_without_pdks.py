"""A teammate who has the registration, and no pdks."""

import pytest

from support.clients import KINDS, Client

pytestmark = pytest.mark.toolchain


@pytest.mark.parametrize("kind", KINDS)
def test_the_agent_reads_but_does_not_edit(repo, kind):
    client = Client(kind, repo.write({"notes.txt": "plain words\n"})).install()
    (client.bin / "pdks").unlink()
    read, written = client.run(client.read("notes.txt"), client.write("made.txt", "x\n"))
    assert ("plain words" in read, "pipx install" in written) == (True, True), (read, written)
    assert not (repo.root / "made.txt").exists()

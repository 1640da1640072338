# Advice for an agent that is about to skip or delete a test.
name: tests
lists:
  test_files: [
    test/*, tests/*, __tests__/*, spec/*, testdata/*, fixtures/*, __fixtures__/*, test_*, "*_test.*",
    "*.test.*", "*.spec.*", "*_spec.*", "*Test.*", "*Tests.*",
  ]
  skip_marks: [
    mark.skip, mark.xfail, pytest.skip(, pytest.xfail(, unittest.skip, "@skip", skipTest(, expectedFailure,
    it.skip, test.skip, describe.skip, test.fixme, it.only, test.only, describe.only, this.skip(, xit(,
    xtest(, xdescribe(, fit(, fdescribe(, "xit '", 'xit "', "skip: true", t.Skip, "#[ignore", "@Disabled",
    "@Ignore", "[Ignore", "(Skip =", markTestSkipped,
  ]
rules:
  - id: skip
    on: [edit, write]
    mentions: test_files
    commands:
      - { run: [sed, gsed, perl], options: [-i, --in-place] }
    check: skipped_tests
    action: advise
    would: keep tests from running
    instead: &mend Make them pass if you can. If they must go, tell the user which and why.

  - id: delete
    on: [edit, write, delete]
    mentions: test_files
    check: deleted_tests
    action: advise
    would: delete tests with none in their place
    instead: *mend

  - id: leave-out
    commands:
      - { run: [pytest, py.test], options: [--deselect] }
      - { run: [mvn, mvnw], options: [-DskipTests, -Dmaven.test.skip] }
      - { run: [gradle, gradlew], valued: [-x, --exclude-task], options: [-x=test, --exclude-task=test] }
      - { run: [jest, vitest], options: [--testPathIgnorePatterns, --exclude] }
    action: advise
    would: leave tests out of the run
    instead: Run them all before you say that they pass.

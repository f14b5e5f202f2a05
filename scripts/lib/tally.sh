# shellcheck shell=bash
# Counts tests and checks across several runners, and prints one closing line for all of them.

# A script that is called by another adds to its caller's tally, and leaves the closing line to it.
if [[ -z ${CCSYNC_TALLY:-} ]]; then
    CCSYNC_TALLY=$(mktemp)
    export CCSYNC_TALLY
    owns_tally=true
fi
any_failed=false

# tally PASSED FAILED SKIPPED NAME
tally() {
    echo "$*" >>"$CCSYNC_TALLY"
    (($2 == 0)) || any_failed=true
}

# check NAME COMMAND...: counts as one test. The command runs in a subshell that stops at an error.
check() {
    local name=$1 started=$SECONDS status
    shift
    say "== $name"
    set +e
    (set -e && "$@")
    status=$?
    set -e
    say "== $name: $( ((status == 0)) && echo ok || echo FAILED) in $((SECONDS - started)) s"
    tally $((status == 0)) $((status != 0)) 0 "$name"
}

# suite NAME REPORT COMMAND...: counts the tests in REPORT, the JUnit file that the command writes.
suite() {
    local name=$1 report=$2 status=0 passed=0 failed=0 skipped=0
    shift 2
    say "== $name"
    rm -f "$report"
    "$@" || status=$?
    if [[ -s $report ]]; then
        read -r passed failed skipped < <(awk -v RS='<testcase ' 'NR > 1 {
                if (/<(failure|error)[ >\/]/) failed++; else if (/<skipped/) skipped++; else passed++
            } END { print passed + 0, failed + 0, skipped + 0 }' "$report")
    fi
    # A runner that broke, or that found nothing to run, has failed too.
    ((failed > 0 || (status == 0 && passed > 0))) || failed=1
    tally "$passed" "$failed" "$skipped" "$name"
}

# end_to_end NAME [PYTEST-OPTION...]: the suite in tests/e2e, on the build in $CCSYNC_BUILD.
# shellcheck disable=SC2154
end_to_end() {
    local name=$1 report=$CCSYNC_BUILD/e2e.xml
    shift
    # Tests mostly wait, for Slurm above all, so there are more workers than cores.
    suite "$name" "$report" "$python" -B -m pytest "$root/tests/e2e" -q -p no:cacheprovider \
        -n $(($(nproc) < 6 ? $(nproc) + 2 : 8)) --junitxml="$report" "$@"
}

# Ends the script, with a failure if anything that it counted failed.
close_tally() {
    if ${owns_tally:-false}; then
        awk '{ passed += $1; failed += $2; skipped += $3 }
            $2 > 0 { $1 = $2 = $3 = ""; sub(/^ +/, ""); print "failed: " $0 }
            END { print passed + 0 " passed, " failed + 0 " failed" (skipped ? ", " skipped " skipped" : "")
                exit failed > 0 }' "$CCSYNC_TALLY" || any_failed=true
        rm -f "$CCSYNC_TALLY"
    fi
    if $any_failed; then exit 1; else exit 0; fi
}

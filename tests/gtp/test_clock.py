from hypothesis import given
from hypothesis import strategies as st

from goformer.gtp.clock import Clock


@given(st.sampled_from([0, 15, 600]), st.sampled_from([(0, 0), (1, 1), (30, 25), (300, 5)]))
def test_a_clock_that_is_used_to_the_full_never_runs_out(main, overtime):
    period, stones = overtime
    main = main or 15 * (not stones)
    clock, left, due = Clock(main, period, stones), main, 0
    for move in range(220):
        spent = clock.allowance(max(361 - 2 * move, 30)) + 0.02
        clock.spend(spent)
        left -= spent
        if left <= 0 and not due and stones:
            left, due = left + period, stones
        assert left > 0
        if due == 1:
            left, due = period, stones
        elif due:
            due -= 1


@given(st.sampled_from([1, 5, 600]), st.sampled_from([0.5, 5, 30]), st.sampled_from([1, 3, 1000]))
def test_fischer_time_is_used_and_never_runs_out(main, increment, caps):
    clock, left = Clock(main, increment=increment, cap=caps * main), main
    for move in range(400):
        spent = clock.allowance(max(361 - 2 * move, 30)) + 0.02
        clock.spend(spent)
        assert min(increment, left) / 8 < spent < left
        left = min(left - spent + increment, caps * main)

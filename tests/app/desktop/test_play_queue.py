from hypothesis import given
from hypothesis import strategies as st

from app.desktop.play_queue import PlayQueue


def queue_of(paths):
    queue = PlayQueue()
    queue.replace(paths)
    return queue


@given(st.lists(st.sampled_from("abcdef")), st.integers(0, 5))
def test_shuffling_keeps_the_current_file_plays_each_once_and_can_be_undone(paths, played):
    queue = queue_of(paths)
    for _ in range(played):
        queue.advance()
    current, upcoming = queue.current, queue.upcoming(100)
    queue.set_shuffle(True)
    assert (queue.current, sorted(queue.upcoming(100))) == (current, sorted(upcoming))
    queue.set_shuffle(False)
    assert (queue.current, queue.upcoming(100)) == (current, paths[played + 1 :])


def test_repeat_goes_round_both_ways_until_every_file_is_dropped():
    queue = queue_of("abc")
    queue.repeat = True
    queue.back()
    assert (queue.current, queue.upcoming(5)) == ("c", ["a", "b"])
    for following in ("a", "b", None):
        queue.drop()
        assert queue.current == following

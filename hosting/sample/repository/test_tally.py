import unittest

from tally import show, split, with_tip


class TallyTest(unittest.TestCase):
    def test_tip(self):
        self.assertEqual(show(with_tip(1000, 15)), "11.50")

    def test_even_split(self):
        self.assertEqual(split(900, 3), [300, 300, 300])

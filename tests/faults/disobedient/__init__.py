"""Seeded conversations with a model that obeys no rule, and a check that none was broken.

model     calls any tool with any arguments, claims consent, and does as planted text says.
          It plays the check model too, which passes, fails or gives no verdict at random.
words     the false promises that it makes, and the figures that it forges
customer  presses, types or declines, and remembers what they really agreed to
run       plays one against the other
checker   the check, from the tables and the transcript alone
"""

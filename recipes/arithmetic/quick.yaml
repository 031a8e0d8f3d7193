# The recipe as it is: 200 steps on 1,024 problems.
extends: arithmetic

"""`swaps`: a model of which source words a translation puts in the other order.

It predicts each pair of nearby words by itself, from the source alone (Tromble and Eisner 2009). In
a tree, a pair is swapped when the two members of a family that hold its words are, so the model
reads those too (Hadiwinoto and Ng 2017).
"""

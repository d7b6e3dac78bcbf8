"""The Chord2Vec paper's models and those of its future work, on piano rolls.

A chord is a row of 0s and 1s, one for each note. Every model gives exact negative
log-likelihoods in nats. docs/results/chord2vec.md has the results.
"""

# The recipe of Rasa's "Exploring Semantic Map Embeddings": every word counts alike, and a
# full-size map starts from noise under a neighbourhood that shrinks. It is far slower than the
# default, and its fingerprints are worse.
map:
  metric: euclidean
  idf: 0
  schedule: shrink
  search: exact
  smoothing: 0.84  # a neighbour weighs half, as under the last radius of 1.5

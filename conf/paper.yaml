# Collell, Van Gool and Moens (2018), as they ran it. docs/paper.md says what differs by default.
#   spatialspark download visual-genome
#   spatialspark download glove
#   spatialspark download paper-lists
#   spatialspark experiment --config conf/paper.yaml
out: out/paper
relations:
  inputs: data/visual-genome
  need_synsets: true
  keep_duplicates: true
templates:
  vectors: data/glove.840B.300d.zip
  mirror: true
experiment:
  fold_by: row
  phrases: false
  train_vectors: [false, true]
  held_out_triplets: data/TRIPLETS_random.csv
  held_out_words: data/WORDS_random.csv

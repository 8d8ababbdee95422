# Both halves of the pipeline: spark-submit jobs/retrain.py --config conf/pipeline.yaml
out: out/{date}
corpus:
  inputs: data/wikipedia
map:
  width: 128
  height: 128
  ratings: data/similarity
relations:
  inputs: data/relations/hico-det-train.csv.gz
templates:
  model: [reg, pix]
  workers: 2

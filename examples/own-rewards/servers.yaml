units: http://127.0.0.1:8700/score
judge:
  url: http://127.0.0.1:8000/v1
  keyVariable: JUDGE_KEY

"""Tell Dutch words from English ones in a pipeline, and correct a few spellings."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from classifier import RatVec, Speller

dutch = ["vrijheid", "waarheid", "schrijven", "blijven", "vriendelijk", "moeilijk", "gezellig", "school"]
english = ["nation", "station", "thinking", "walking", "friendly", "quickly", "through", "weather"]

language = make_pipeline(RatVec("kondrak", n=2, kernel="poly", h=2), LogisticRegression())
language.fit(dutch + english, ["Dutch"] * len(dutch) + ["English"] * len(english))
print(*language.predict(["duidelijkheid", "thanking"]))

speller = Speller.build(dutch)
print(*speller.correct(["vrijhijd", "gezelig", "school"]))

"""The English implementation of `Language` and `Segmenter`, and the rules that only it uses."""

"""The paper's framework for any strings: a similarity, a kernel, representatives and kernel PCA."""

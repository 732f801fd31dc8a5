{apiVersion: v2, name: a, version: 0.1.0}

apiVersion: v2
name: termflow
description: TF-IDF keywords and search for the documents of a bucket, kept exact under change
type: application
version: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [kafka, s3, elasticsearch, tf-idf]

// Package model holds the test that the four services together keep the
// guarantees: a seeded random history of changes and faults, after which the
// settled result must equal a naive batch TF-IDF. It also has them upgrade a pipeline.
package model

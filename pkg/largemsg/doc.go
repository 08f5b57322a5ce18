// Package largemsg lets Kafka records carry payloads of any size. A small
// payload travels inline; a large one is put in an object store and the record
// carries its URI. The wire format is that of bakdata's
// kafka-large-message-serde, so Go programs can share topics with its Java
// serde and its Faust serializer.
//
// The package imports no Kafka or S3 client. The stores are in s3store,
// folderstore and memstore, and the client adapters in kafkago and franzgo.
package largemsg

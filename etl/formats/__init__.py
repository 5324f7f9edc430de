"""The files that people and other tools write: lines of text, corpora, trees and links."""

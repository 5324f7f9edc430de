"""Other tools' corpus files: text, trees and links."""
